import { chmodSync, existsSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import {
  DatabaseSync,
  type DatabaseSyncInstance,
  type StatementColumnMetadata,
  type StatementSyncInstance,
} from "#sqlite";
import { BelayError, errorCode, toProblem } from "../model/error.ts";
import { fromColumn, toColumn } from "./columns.ts";
import { exclusively } from "./lock.ts";
import { MIGRATIONS } from "./migrations.ts";
import { transact } from "./transaction.ts";

/** How often a process looks for what another one wrote. A look is one indexed read. */
export const POLL_MS = 25;

const BUSY_TIMEOUT_MS = 60_000;

/** The log is checkpointed and cut at 4 MB. The cache is small, because each write of another process empties it. */
const PRAGMAS = `PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -2000;
  PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 4194304`;

interface Version {
  user_version: number;
}

interface Prepared {
  statement: StatementSyncInstance;
  columns: StatementColumnMetadata[];
}

/** The only state that Belay's processes share: one SQLite file in the home. */
export class Store {
  readonly home: string;
  readonly #db: DatabaseSyncInstance;
  readonly #prepared = new Map<string, Prepared>();
  readonly #afterCommit: (() => void)[] = [];

  private constructor(home: string, db: DatabaseSyncInstance) {
    this.home = home;
    this.#db = db;
  }

  static async open(path: string): Promise<Store> {
    try {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      const home = realpathSync(path);
      const file = join(home, "store.db");
      if (!existsSync(file)) chmodSync(home, 0o700);
      const db = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS });
      if (formatVersion(db) < MIGRATIONS.length) await exclusively(join(home, "lock"), () => migrate(db));
      db.exec(PRAGMAS);
      return new Store(home, db);
    } catch (cause) {
      if (
        !/^(EACCES|EPERM|EROFS|EEXIST|ENOTDIR|SQLITE_(CANTOPEN|NOTADB|CORRUPT|READONLY))/.test(errorCode(cause) ?? "")
      )
        throw cause;
      const message = `Belay's home at ${path} cannot be opened: ${toProblem(cause).message}.`;
      throw new BelayError("home-unusable", message, "repair it, or set BELAY_HOME to a folder of your own.", {
        cause,
      });
    }
  }

  /** For a look that must neither make a store nor convert an older one. */
  static openIfCurrent(home: string): Store | undefined {
    const file = join(home, "store.db");
    if (!existsSync(file)) return undefined;
    const db = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS });
    if (formatVersion(db) === MIGRATIONS.length) return new Store(home, db);
    db.close();
    return undefined;
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: unknown[]): number {
    return this.#prepare(sql).statement.run(...values.map(toColumn)).changes;
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    const { statement, columns } = this.#prepare(sql);
    return statement.all(...values.map(toColumn)).map((stored: unknown[]) => {
      const row: Record<string, unknown> = {};
      for (const [index, { name, type }] of columns.entries()) row[name] = fromColumn(stored[index], type);
      return row as Row;
    });
  }

  get<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** The keys of `row` are column names, and always come from Belay's own code. */
  insert(table: string, row: object): void {
    const columns = Object.keys(row);
    this.run(
      `INSERT INTO ${table} (${columns.join()}) VALUES (${columns.map(() => "?").join()})`,
      ...Object.values(row),
    );
  }

  update(table: string, id: string, change: object): void {
    const columns = Object.keys(change).map((column) => `${column} = ?`);
    this.run(`UPDATE ${table} SET ${columns.join()} WHERE id = ?`, ...Object.values(change), id);
  }

  /** Reads that see one moment of the store. */
  read<T>(body: () => T): T {
    return this.#transact("DEFERRED", body);
  }

  /** A transaction that survives any crash of a process, though not a power cut. For stream events. */
  write<T>(body: () => T): T {
    // Immediate, because a reader that turns writer is refused at once instead of waiting its turn.
    return this.#transact("IMMEDIATE", body);
  }

  /** A transaction that is on the disk when it returns. For intents, decisions and outcomes. */
  commit<T>(body: () => T): T {
    this.#db.exec("PRAGMA synchronous = FULL");
    try {
      return this.write(body);
    } finally {
      this.#db.exec("PRAGMA synchronous = NORMAL");
    }
  }

  /** For work on files, which a transaction could not undo and must not wait for. Outside one, it is done at once. */
  afterCommit(step: () => void): void {
    if (this.#db.isTransaction) this.#afterCommit.push(step);
    else step();
  }

  close(): void {
    if (this.#db.isOpen) this.#db.close();
  }

  #transact<T>(mode: "DEFERRED" | "IMMEDIATE", body: () => T): T {
    const earlier = this.#afterCommit.length;
    let result: T;
    try {
      result = transact(this.#db, mode, () => {
        // A process can outlive an upgrade.
        if (this.get<Version>("PRAGMA user_version")?.user_version !== MIGRATIONS.length) throw tooNew(this.#db);
        return body();
      });
    } catch (error) {
      this.#afterCommit.length = earlier;
      throw error;
    }
    if (!this.#db.isTransaction) for (const step of this.#afterCommit.splice(0)) step();
    return result;
  }

  #prepare(sql: string): Prepared {
    let prepared = this.#prepared.get(sql);
    if (!prepared) {
      const statement = this.#db.prepare(sql, { returnArrays: true });
      prepared = { statement, columns: statement.columns() };
      this.#prepared.set(sql, prepared);
    }
    return prepared;
  }
}

function formatVersion(db: DatabaseSyncInstance): number {
  const { user_version: version }: Version = db.prepare("PRAGMA user_version").get();
  if (version <= MIGRATIONS.length) return version;
  const error = tooNew(db);
  db.close();
  throw error;
}

function tooNew(db: DatabaseSyncInstance): BelayError {
  const hint = "upgrade belay-agents, and start again whatever was running before the upgrade.";
  return new BelayError("store-too-new", `${db.location()} was written by a newer Belay.`, hint);
}

function migrate(db: DatabaseSyncInstance): void {
  // A batch of a stream changes a few bytes in each of five pages, and the log takes pages whole.
  db.exec("PRAGMA page_size = 1024; PRAGMA journal_mode = WAL");
  transact(db, "IMMEDIATE", () => {
    for (const migration of MIGRATIONS.slice(formatVersion(db))) db.exec(migration);
    db.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
}
