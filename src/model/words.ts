/** For a long table of names, which reads better without quotes and commas. */
export function words(list: string): string[] {
  return list.trim().split(/\s+/);
}
