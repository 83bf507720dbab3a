/** A pure function that remembers its answers for the last `most` texts that were new to it. */
export function memoised<R>(compute: (text: string) => R, most: number): (text: string) => R {
  const answers = new Map<string, R>();
  return (text) => {
    if (answers.has(text)) return answers.get(text) as R;
    const answer = compute(text);
    if (answers.size >= most) answers.delete(answers.keys().next().value as string);
    answers.set(text, answer);
    return answer;
  };
}
