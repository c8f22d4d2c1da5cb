import { chmodSync, existsSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { BelayError, errorCode, toProblem } from "../model/error.ts";
import { exclusively } from "./lock.ts";
import { MIGRATIONS } from "./migrations.ts";

/** How often a process looks for what another one wrote. A look is one indexed read. */
export const POLL_MS = 25;

const BUSY_TIMEOUT_MS = 60_000;

/** The log is checkpointed and cut at 4 MB. The cache is small, because each write of another process empties it. */
const PRAGMAS = `PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -2000;
  PRAGMA wal_autocheckpoint = 4000; PRAGMA journal_size_limit = 4194304`;

interface Prepared {
  statement: Sqlite.Statement;
  jsonColumns: string[];
}

/** The only state that Belay's processes share: one SQLite file in the home. */
export class Store {
  readonly home: string;
  readonly #db: Sqlite.Database;
  readonly #transaction: Sqlite.Transaction<(body: () => unknown) => unknown>;
  readonly #prepared = new Map<string, Prepared>();

  private constructor(home: string, db: Sqlite.Database) {
    this.home = home;
    this.#db = db;
    const version = db.prepare<[], number>("PRAGMA user_version").pluck();
    this.#transaction = db.transaction((body) => {
      // A process can outlive an upgrade.
      if (version.get() !== MIGRATIONS.length) throw tooNew(db);
      return body();
    });
  }

  static async open(path: string): Promise<Store> {
    try {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      const home = realpathSync(path);
      const file = join(home, "store.db");
      if (!existsSync(file)) chmodSync(home, 0o700);
      const db = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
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

  /** Returns the number of rows changed. */
  run(sql: string, ...values: unknown[]): number {
    return this.#prepare(sql).statement.run(values.map(toColumn)).changes;
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    const { statement, jsonColumns } = this.#prepare(sql);
    const rows = statement.all(values.map(toColumn)) as Record<string, unknown>[];
    for (const row of rows) {
      for (const name of jsonColumns) if (typeof row[name] === "string") row[name] = JSON.parse(row[name]);
    }
    return rows as Row[];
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
    return this.#transaction.deferred(body) as T;
  }

  /** A transaction that survives any crash of a process, though not a power cut. For stream events. */
  write<T>(body: () => T): T {
    // Immediate, because a reader that turns writer is refused at once instead of waiting its turn.
    return this.#transaction.immediate(body) as T;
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

  close(): void {
    this.#db.close();
  }

  #prepare(sql: string): Prepared {
    let prepared = this.#prepared.get(sql);
    if (!prepared) {
      const statement = this.#db.prepare(sql);
      const columns = statement.reader ? statement.columns() : [];
      prepared = { statement, jsonColumns: columns.filter(({ type }) => type === "JSON TEXT").map(({ name }) => name) };
      this.#prepared.set(sql, prepared);
    }
    return prepared;
  }
}

function toColumn(value: unknown): unknown {
  if (typeof value === "boolean") return Number(value);
  return typeof value === "object" && value !== null && !Buffer.isBuffer(value) ? JSON.stringify(value) : value;
}

function formatVersion(db: Sqlite.Database): number {
  const version = db.pragma("user_version", { simple: true }) as number;
  if (version <= MIGRATIONS.length) return version;
  db.close();
  throw tooNew(db);
}

function tooNew(db: Sqlite.Database): BelayError {
  const hint = "upgrade belay-agents, and start again whatever was running before the upgrade.";
  return new BelayError("store-too-new", `${db.name} was written by a newer Belay.`, hint);
}

function migrate(db: Sqlite.Database): void {
  // A batch of a stream changes a few bytes in each of five pages, and the log takes pages whole.
  db.exec("PRAGMA page_size = 1024; PRAGMA journal_mode = WAL");
  db.transaction(() => {
    for (const migration of MIGRATIONS.slice(formatVersion(db))) db.exec(migration);
    db.pragma(`user_version = ${MIGRATIONS.length}`);
  }).immediate();
}
