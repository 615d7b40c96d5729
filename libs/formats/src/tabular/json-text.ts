/** The text on one line, if it is one JSON value. It is kept as written, since parsing would round its numbers. */
export function jsonText(text: string): string | undefined {
  try {
    JSON.parse(text);
    return text.replace(/[\r\n]/g, ' ');
  } catch {
    return undefined;
  }
}
