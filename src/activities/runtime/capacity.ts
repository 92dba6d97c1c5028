// Shares the machine among its loops. Each always gets one slot, and a freed slot goes to the loop that uses the least.

type Claim = { loop: string; share: number; signal: AbortSignal; admit(): void };

class Capacity {
  readonly #held = new Set<Claim>();
  readonly #waiting = new Set<Claim>();

  /** `atOnce` is how many such claims fill the machine. */
  async claim(loop: string, atOnce: number, signal: AbortSignal): Promise<Disposable> {
    signal.throwIfAborted();
    let claim: Claim;
    const release = () => {
      this.#held.delete(claim);
      this.#waiting.delete(claim);
      this.#admit();
    };
    await new Promise<void>((admit, reject) => {
      claim = { loop, share: 1 / atOnce, signal, admit };
      signal.addEventListener('abort', () => {
        if (!this.#waiting.has(claim)) return;
        release();
        reject(signal.reason);
      });
      this.#waiting.add(claim);
      this.#admit();
    });
    return { [Symbol.dispose]: release };
  }

  /** Frees at once whatever was claimed with this signal. */
  release(signal: AbortSignal): void {
    for (const claim of this.#held) if (claim.signal === signal) this.#held.delete(claim);
    this.#admit();
  }

  #used(loop?: string): number {
    const claims = [...this.#held].filter((held) => loop === undefined || held.loop === loop);
    return claims.reduce((sum, { share }) => sum + share, 0);
  }

  #admit(): void {
    const [next] = [...this.#waiting].sort((a, b) => this.#used(a.loop) - this.#used(b.loop));
    if (!next || (this.#used(next.loop) > 0 && this.#used() + next.share > 1 + 1e-9)) return;
    this.#waiting.delete(next);
    this.#held.add(next);
    next.admit();
    this.#admit();
  }
}

export const passCapacity = new Capacity();
export const gateCapacity = new Capacity();
/** Apart from `gateCapacity`, so that the merge queue never waits for a precheck. */
export const precheckCapacity = new Capacity();
