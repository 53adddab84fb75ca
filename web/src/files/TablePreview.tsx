import { ChevronLeft, ChevronRight } from 'lucide-react'
import { useMemo, useState } from 'react'
import { formatNumber } from '../i18n/format'
import { IconButton } from '../ui/Button'
import { Callout } from '../ui/States'
import type { FilePreview } from './queries'
import { t } from './strings'
import { parseTable } from './table'

const rowsInAPage = 200
const maxColumns = 100
const maxCell = 1000

const isNumber = (cell: string) => /^[-+]?\d[\d.,]*%?$/.test(cell)
const shortened = (cell: string) => (cell.length > maxCell ? `${cell.slice(0, maxCell)}…` : cell)

/** A CSV or TSV file, with its first row as the header. */
export function TablePreview({ file: { path, text = '', truncated } }: { file: FilePreview }) {
  const { rows, malformed } = useMemo(() => parseTable(path, text, truncated), [path, text, truncated])
  const [wanted, setStart] = useState(1)
  const start = wanted < rows.length ? wanted : 1
  const header = rows[0] ?? []
  const shown = rows.slice(start, start + rowsInAPage)
  const width = Math.max(header.length, ...shown.map((row) => row.length))
  const columns = Array.from({ length: Math.min(width, maxColumns) }, (_, column) => {
    const cells = shown.flatMap((row) => row[column] || [])
    return cells.filter(isNumber).length > cells.length / 2 ? 'end' : 'start'
  })
  const range = {
    first: formatNumber(start),
    last: formatNumber(start + shown.length - 1),
    total: formatNumber(rows.length - 1),
  }
  return (
    <>
      {malformed && <Callout tone="warning">{t('malformedTable')}</Callout>}
      {text.includes('\ufffd') && <Callout tone="warning">{t('notUtf8')}</Callout>}
      {width > maxColumns && <Callout tone="warning">{t('manyColumns', { most: maxColumns })}</Callout>}
      <div key={start} className="preview-table" role="group" aria-label={path} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {columns.map((textAlign, column) => (
                <th key={column} scope="col" style={{ textAlign }}>
                  <div>{shortened(header[column] ?? '')}</div>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row, index) => (
              <tr key={index}>
                {columns.map((textAlign, column) => (
                  <td key={column} style={{ textAlign }}>
                    <div>{shortened(row[column] ?? '')}</div>
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div className="preview-foot">
        <span className="small muted grow" role="status">
          {shown.length > 0 ? t('rows', range) : t('noRows')}
        </span>
        {rows.length - 1 > rowsInAPage && (
          <>
            <IconButton
              small
              icon={ChevronLeft}
              label={t('earlierRows')}
              aria-disabled={start === 1}
              onClick={() => setStart(Math.max(1, start - rowsInAPage))}
            />
            <IconButton
              small
              icon={ChevronRight}
              label={t('laterRows')}
              aria-disabled={start + rowsInAPage >= rows.length}
              onClick={() => start + rowsInAPage < rows.length && setStart(start + rowsInAPage)}
            />
          </>
        )}
      </div>
    </>
  )
}
