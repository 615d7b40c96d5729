const BOOLEANS = new Map([
  ...['true', 't', 'yes', 'y', '1'].map((word) => [word, 'true'] as const),
  ...['false', 'f', 'no', 'n', '0'].map((word) => [word, 'false'] as const),
]);

/** The JSON of the boolean that the text spells, if it spells one. */
export function booleanOf(text: string): string | undefined {
  return BOOLEANS.get(text.toLowerCase());
}
