import { Client } from "../operations/client.ts";
import { defaultHome } from "../store/home.ts";
import { Store } from "../store/store.ts";

export async function connect(home: string = defaultHome()): Promise<Client> {
  return new Client(await Store.open(home), { kind: "person", name: "cli" });
}
