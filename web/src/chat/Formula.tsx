import { useQuery } from '@tanstack/react-query'
import { useCallback, useMemo, type ReactNode } from 'react'
import { t } from './strings'

/** A formula. Until the typesetter has loaded, and if the formula is broken, it shows its children. */
export function Formula({ tex, display, children }: { tex: string; display: boolean; children: ReactNode }) {
  const { data } = useQuery({
    queryKey: ['typesetter'],
    queryFn: async () => ({ typeset: (await import('./typeset')).typeset }),
    staleTime: 'static',
    gcTime: Infinity,
  })
  const formula = useMemo(() => data?.typeset(tex, display), [data, tex, display])
  const fill = useCallback((holder: HTMLElement | null) => formula && holder?.replaceChildren(formula), [formula])
  if (!formula) return children
  // A wide one scrolls, so keys must be able to reach it.
  if (display)
    return (
      <span
        key="drawn"
        ref={fill}
        className="formula"
        data-display
        role="group"
        aria-label={t('formula')}
        tabIndex={0}
      />
    )
  return <span key="drawn" ref={fill} className="formula" />
}
