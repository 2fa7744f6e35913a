/** The word of `4: ACTIVE` or `5: LinkUp`. */
export function parseStateWord(text: string | undefined): string | undefined {
  return /^\d{1,2}: ([\w <>]{1,40})/.exec(text ?? "")?.[1];
}

/** Bytes a second of `400 Gb/sec (4X NDR)` or `2.5 Gb/sec (1X SDR)`. */
export function parseRate(text: string | undefined): number | undefined {
  const gigabits = /^(\d{1,6}(?:\.\d{1,3})?) Gb\/sec/.exec(text ?? "")?.[1];
  return gigabits === undefined ? undefined : (Number(gigabits) * 1e9) / 8;
}

/** An adapter without the counter writes words in its place, such as `N/A (no PMA)`. */
export function parseCounter(text: string | undefined): number | undefined {
  return text !== undefined && /^\d{1,20}\s*$/.test(text) ? Number(text) : undefined;
}
