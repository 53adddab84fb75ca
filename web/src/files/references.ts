// The ways in which an answer or a page names a file. Whether that file exists is for the server to say.

export interface Lines {
  first: number
  last: number
}

export interface Reference {
  name: string
  lines?: Lines
}

/** :12, :12:5, :12-20, #L12 or #L12-L20 */
const linesAtEnd = /(?::|#L)(\d{1,9})(?:[:C]\d+)?(?:[-–]L?(\d{1,9})(?:C\d+)?)?$/
const maxName = 500

function withLines(text: string): Reference {
  const found = linesAtEnd.exec(text)
  if (!found) return { name: text }
  const first = Math.max(1, Number(found[1]))
  return { name: text.slice(0, found.index), lines: { first, last: Math.max(first, Number(found[2] ?? 0)) } }
}

const plausible = (name: string) => name.length <= maxName && /\p{L}/u.test(name)

/** What a code span names, if all of it looks like a path. */
export function inCodeSpan(text: string): Reference | undefined {
  const reference = withLines(text)
  const { name, lines } = reference
  return plausible(name) && !/[<>"'=;*|]|:\/\//.test(name) && (lines || /[./]/.test(name)) ? reference : undefined
}

const pathWithLine = /(?<![\p{L}\p{N}_.@+$/\\-])((?:[A-Za-z]:)?[\p{L}\p{N}_.@+$/\\-]+:\d+(?::\d+)?(?:[-–]\d+)?)/u

/** Cuts plain text at each path:line. */
export const inText = (text: string): { text: string; reference?: Reference }[] =>
  text
    .split(pathWithLine)
    .map((piece, index) => ({ text: piece, reference: index % 2 ? inCodeSpan(piece) : undefined }))

/** What the address of a link or an image names, unless it is on another host. Some models write sandbox: before a path. */
export function inAddress(address: string): Reference | undefined {
  const { name, lines } = withLines(address.replace(/^(?:file:\/\/(?=\/)|sandbox:)/, ''))
  if (/^(?:[a-z][a-z\d+.-]+:|[/\\]{2})/i.test(name)) return undefined
  const path = unescaped(name.replace(/[?#].*/s, ''))
  return path && path.length <= maxName ? { name: path, lines } : undefined
}

function unescaped(path: string) {
  try {
    return decodeURIComponent(path)
  } catch {
    // A percent sign that is part of the name.
    return path
  }
}
