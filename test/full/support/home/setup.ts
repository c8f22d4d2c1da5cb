/** Where the user lives, and what they can reach. */
export interface Place {
  home: string;
  /** The project that they work on, which they have told their agents to trust. */
  repository: string;
  modelUrl: string;
}

/** What one way of signing in puts in the home, in the environment, and in the agent's settings. */
interface SignIn<Settings = object> {
  files?: Record<string, string>;
  env?: Record<string, string>;
  settings?: Settings;
}

/** How a user has set up one agent. */
export interface Setup<Settings = object> {
  /** The first is the one that they use unless a test says otherwise. */
  signIns: Record<string, (place: Place) => SignIn<Settings>>;
  /** Their own instructions, skill, command and tool server, around the settings of the sign-in. */
  files(place: Place, settings?: Settings): Record<string, string>;
  env?: Record<string, string>;
}

export const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

// A model request can be searched for `habit-`, to see which of the user's things reached it.
export const instructions = (owner: string): string => `Always keep to habit-${owner}-instructions.\n`;
export const skill = (owner: string): string => `---\nname: habit-${owner}-skill\ndescription: Tidies\n---\nTidy up.\n`;
export const COMMAND = "---\ndescription: Greets\n---\nGreet habit-command-$ARGUMENTS warmly.\n";

/** The user's own tool server. It describes its tool with the variable SHELF. */
export const notesServer = ({ home }: Place): string => `${home}/tools/notes.cjs`;
