import Papa from 'papaparse'

/** The rows of a CSV or TSV file. Of a file that is cut short, the last row is left out if it may be incomplete. */
export function parseTable(path: string, text: string, truncated = false) {
  // Excel's own way to name the delimiter.
  const [hint = '', named] = /^\ufeff?sep=(.)\r?\n/i.exec(text) ?? []
  const body = text.slice(hint.length).replaceAll('\r\n', '\n')
  const delimiter = named ?? (/\.tsv$/i.test(path) ? '\t' : likeliestDelimiter(body))
  const { data, errors } = Papa.parse<string[]>(body, { delimiter, skipEmptyLines: true })
  const unclosed = errors.some(({ code }) => code === 'MissingQuotes')
  return {
    rows: truncated && unclosed ? data.slice(0, -1) : data,
    malformed: errors.length > (truncated && unclosed ? 1 : 0),
  }
}

/** Papa's own guess is misled by a title above the header, and by decimal commas. This counts the rows that agree. */
function likeliestDelimiter(text: string) {
  const agreeing = (delimiter: string) => {
    const widths = Papa.parse<string[]>(text.slice(0, 64_000), { delimiter, preview: 50 }).data.map((row) => row.length)
    return Math.max(0, ...widths.map((width) => (width > 1 ? widths.filter((other) => other === width).length : 0)))
  }
  return ['\t', ';', ',', '|'].reduce((best, next) => (agreeing(next) > agreeing(best) ? next : best))
}
