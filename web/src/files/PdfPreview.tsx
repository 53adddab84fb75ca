import { useQuery } from '@tanstack/react-query'
import { useMemo } from 'react'
import { VList } from 'virtua'
import { Callout, ErrorNote, Loading, Pending } from '../ui/States'
import { dataAddress } from './images'
import { pageQuery, type FilePreview, type Place } from './queries'
import { t } from './strings'

interface PdfProps {
  place: Place
  file: FilePreview
  asText: boolean
}

/** A PDF's pages. The server draws each as it comes into view. */
export function PdfPreview(props: PdfProps) {
  const { data, error, refetch } = useQuery({ ...pageQuery(props.place, props.file, 1), select: ({ pages }) => pages })
  const numbers = useMemo(() => Array.from({ length: data ?? 0 }, (_, index) => index + 1), [data])
  if (!data) return <Pending error={error} onRetry={refetch} />
  return (
    <VList
      className="preview-pages"
      role="group"
      aria-label={props.file.path}
      tabIndex={0}
      data={numbers}
      itemSize={600}
    >
      {(number) => <PdfPage key={number} number={number} total={data} {...props} />}
    </VList>
  )
}

function PdfPage({ place, file, asText, number, total }: PdfProps & { number: number; total: number }) {
  const { data: page, error } = useQuery(pageQuery(place, file, number))
  const name = t('page', { number, total })
  return (
    <section className="preview-page" aria-label={name}>
      <p className="small muted">{name}</p>
      {!page && <div className="preview-blank">{error ? <ErrorNote error={error} /> : <Loading />}</div>}
      {page?.masked && !asText && <Callout tone="warning">{t('maskedPage')}</Callout>}
      {page && (asText || !page.image) && <p className="preview-text">{page.text.trim() || t('noText')}</p>}
      {page?.image && !asText && (
        <>
          <img src={dataAddress(page.image)} alt={name} />
          <p className="visually-hidden">{page.text}</p>
        </>
      )}
    </section>
  )
}
