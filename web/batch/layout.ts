interface Linked {
  id: string;
  after: string[];
}

/** Each task is one stage after its deepest parent. In a stage they follow their parents, so that few edges cross. */
export function stagesOf<Task extends Linked>(tasks: Task[]): Task[][] {
  const parents = new Map(tasks.map(({ id, after }) => [id, after]));
  const depths = new Map<string, number>();
  const depthOf = (id: string): number => {
    const depth = depths.get(id) ?? Math.max(-1, ...(parents.get(id) ?? []).map(depthOf)) + 1;
    depths.set(id, depth);
    return depth;
  };
  const stages: Task[][] = [];
  for (const task of tasks) stages[depthOf(task.id)] = [...(stages[depthOf(task.id)] ?? []), task];
  const rows = new Map<string, number>();
  const pull = ({ after }: Task): number =>
    after.reduce((sum, parent) => sum + (rows.get(parent) ?? 0), 0) / (after.length || 1);
  for (const stage of stages) {
    stage.sort((a, b) => pull(a) - pull(b));
    for (const [row, { id }] of stage.entries()) rows.set(id, row);
  }
  return stages;
}
