/** Collects output of any length in bounded memory, keeping its head and its tail. */
export class Excerpt {
  /** The head, and after it the tail as a ring. It grows as it fills, since most commands print little. */
  private kept = Buffer.alloc(0);
  private seen = 0;

  constructor(
    private readonly headBytes: number,
    private readonly tailBytes: number,
  ) {}

  add(chunk: Buffer): void {
    const { headBytes, tailBytes } = this;
    const mostBytes = headBytes + tailBytes;
    const neededBytes = Math.min(mostBytes, this.seen + chunk.length);
    if (neededBytes > this.kept.length) this.kept = Buffer.concat([this.kept], Math.min(mostBytes, neededBytes * 2));

    const toHead = this.seen < headBytes ? chunk.copy(this.kept, this.seen, 0, headBytes - this.seen) : 0;
    const passed = Math.max(toHead, chunk.length - tailBytes);
    this.seen += passed;
    for (let rest = chunk.subarray(passed); rest.length > 0;) {
      const copied = rest.copy(this.kept, headBytes + ((this.seen - headBytes) % tailBytes));
      this.seen += copied;
      rest = rest.subarray(copied);
    }
  }

  /** Where something is left out, a line says so. */
  text(): string {
    const { kept, seen, headBytes, tailBytes } = this;
    const leftOut = seen - headBytes - tailBytes;
    if (leftOut <= 0) return kept.toString('utf8', 0, seen);
    const oldest = headBytes + (leftOut % tailBytes);
    const tail = Buffer.concat([kept.subarray(oldest), kept.subarray(headBytes, oldest)]).toString();
    // The note shares its lines with the two cut ends, so that neither can pass for a line of its own.
    return `${kept.toString('utf8', 0, headBytes)} [… ${leftOut} bytes left out …] ${tail}`;
  }
}
