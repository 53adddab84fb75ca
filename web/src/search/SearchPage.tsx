import './search.css'
import { Search } from 'lucide-react'
import { useEffect, useRef, useState, type KeyboardEvent } from 'react'
import { useSearchParams } from 'wouter'
import { TextField } from '../ui/Field'
import { isComposing } from '../ui/keys'
import { Page } from '../ui/Page'
import { EmptyState } from '../ui/States'
import { Hits } from './Hits'
import { t } from './strings'

const typingPause = 120

/** History search, at routes.search. The address holds the query, so Back returns to the results. */
export function SearchPage() {
  const [params, setParams] = useSearchParams()
  const query = params.get('q') ?? ''
  const frame = useRef<HTMLDivElement>(null)

  /** The arrows go from the field through the results, and Enter in the field opens the first. */
  const onKeyDown = (event: KeyboardEvent) => {
    const stops = [...(frame.current?.querySelectorAll<HTMLElement>('input, a.result') ?? [])]
    const at = stops.indexOf(event.target as HTMLElement)
    if (at < 0 || isComposing(event)) return
    if (event.key === 'Enter' && event.target instanceof HTMLInputElement) {
      if (event.target.value === query && !frame.current?.querySelector('[aria-busy=true]')) stops[1]?.click()
    } else if (event.key === 'ArrowDown' || event.key === 'ArrowUp') {
      event.preventDefault()
      stops[at + (event.key === 'ArrowDown' ? 1 : -1)]?.focus()
    }
  }

  return (
    <Page title={t('history')}>
      <div ref={frame} className="history" role="presentation" onKeyDown={onKeyDown}>
        <QueryField query={query} onChange={(text) => setParams(text ? { q: text } : {}, { replace: true })} />
        {query.trim() ? (
          <Hits query={query.trim()} />
        ) : (
          <EmptyState icon={Search} title={t('startTitle')}>
            {t('startHint')}
          </EmptyState>
        )}
      </div>
    </Page>
  )
}

/** Keeps its own text, since a value that came back late from the address would break a Hangul syllable in two. */
function QueryField({ query, onChange }: { query: string; onChange: (text: string) => void }) {
  const [{ text, reported, seen }, setState] = useState({ text: query, reported: query, seen: query })
  const timer = useRef<ReturnType<typeof setTimeout>>(undefined)
  useEffect(() => () => clearTimeout(timer.current), [])
  if (query !== seen) setState({ text: query === reported ? text : query, reported: query, seen: query })

  const type = (typed: string) => {
    setState((state) => ({ ...state, text: typed }))
    clearTimeout(timer.current)
    timer.current = setTimeout(() => {
      setState((state) => ({ ...state, reported: typed }))
      onChange(typed)
    }, typingPause)
  }
  return (
    <div className="history-field" role="search">
      <Search />
      <TextField
        autoFocus
        hideLabel
        type="search"
        label={t('field')}
        placeholder={t('field')}
        maxLength={500}
        value={text}
        onChange={(event) => type(event.target.value)}
      />
    </div>
  )
}
