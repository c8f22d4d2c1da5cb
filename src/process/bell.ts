/** Ends a wait early. A ring while nobody waits ends the next one. */
export class Bell {
  #rung = false;
  #wake = (): void => {};

  readonly ring = (): void => {
    this.#rung = true;
    this.#wake();
  };

  /** It keeps no process alive. */
  async wait(ms: number): Promise<void> {
    if (!this.#rung)
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, ms).unref();
        this.#wake = () => resolve(clearTimeout(timer));
      });
    this.#rung = false;
  }
}
