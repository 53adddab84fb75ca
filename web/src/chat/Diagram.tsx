import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { Code } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { usePreferences } from '../platform/preferences'
import { CopyButton, IconButton } from '../ui/Button'
import { useSystemDark } from '../ui/layout'
import { t } from './strings'

/** A wide diagram shrinks this far, and then scrolls, so that its text can still be read. */
const smallestScale = 0.65

/** A Mermaid diagram, as an image. Until it is drawn, and if it cannot be, it shows its children. */
export function Diagram({ source, children }: { source: string; children: ReactNode }) {
  const theme = usePreferences((preferences) => preferences.theme)
  const systemDark = useSystemDark()
  const dark = theme === 'system' ? systemDark : theme === 'dark'
  const [asSource, setAsSource] = useState(false)
  const { data: image } = useQuery({
    queryKey: ['diagram', source, dark],
    queryFn: async () => (await import('./drawDiagram')).drawDiagram({ source, dark }),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  })
  if (!image) return children
  const title = /^\s*(?:accTitle:|title:?)[ \t]+(.+)/m.exec(source)?.[1]
  return (
    <div className="code-block">
      <div className="row">
        <span className="grow truncate">{t('diagram')}</span>
        <IconButton
          small
          icon={Code}
          label={t('showSource')}
          aria-pressed={asSource}
          onClick={() => setAsSource(!asSource)}
        />
        <CopyButton text={source} label={t('copyCode')} />
      </div>
      {asSource ? (
        <pre tabIndex={0}>
          <code>{source}</code>
        </pre>
      ) : (
        <div className="diagram" role="group" aria-label={t('diagram')} tabIndex={0}>
          <img
            src={image}
            alt={title ?? t('diagram')}
            onLoad={({ currentTarget: drawn }) => (drawn.style.minWidth = `${drawn.naturalWidth * smallestScale}px`)}
          />
        </div>
      )}
    </div>
  )
}
