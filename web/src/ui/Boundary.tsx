import { RefreshCw, Unplug } from 'lucide-react'
import { Component, Suspense, useEffect, type ReactNode } from 'react'
import { useLive } from '../api/live'
import { Button } from './Button'
import { EmptyState, ErrorState, Loading } from './States'
import { t } from './strings'

/** The errors with which parts of the app failed to arrive. Only a reload asks for such a part again. */
const loadFailures = new WeakSet<object>()
addEventListener('vite:preloadError', ({ payload }) => loadFailures.add(payload))

const reload = () => location.reload()

/** Keeps a lazy or failing part from taking the rest of the page with it. */
export class Boundary extends Component<{ children: ReactNode }, { error?: unknown }> {
  override state: { error?: unknown } = {}

  static getDerivedStateFromError = (error: unknown) => ({ error })

  override render() {
    const { error } = this.state
    if (error instanceof Error && loadFailures.has(error)) return <LoadFailed />
    if (error) return <ErrorState error={error} onRetry={reload} />
    return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>
  }
}

/** Ambit is down or was when the part was asked for, or it is a newer build whose parts have other names. */
function LoadFailed() {
  const lost = useLive((live) => live.connection === 'lost')
  useEffect(
    () => useLive.subscribe((now, before) => before.connection === 'lost' && now.connection === 'live' && reload()),
    [],
  )
  return lost ? (
    <EmptyState icon={Unplug} title={t('undelivered')}>
      {t('opensLater')}
    </EmptyState>
  ) : (
    <EmptyState icon={RefreshCw} title={t('undelivered')} action={<Button onClick={reload}>{t('reload')}</Button>}>
      {t('needsReload')}
    </EmptyState>
  )
}
