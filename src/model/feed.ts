export interface Numbered<Data> {
  cursor: number;
  data: Data;
}

/** Records that the store numbers. The numbers outlive any process, so a reader can resume after a restart. */
export interface Feed<Data> {
  /** The cursor to begin after. */
  after: number;
  read(after: number): Numbered<Data>[];
  /** Whether no more is expected. Without it, more always is. */
  isOver?(): boolean;
}
