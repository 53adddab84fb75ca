import { ExternalLink } from 'lucide-react'
import { useEffect, useRef, useState, type ReactNode } from 'react'
import type { Msg, Schemas } from '../../api/types'
import { sentence } from '../../i18n/messages'
import { onDesktop } from '../../platform/desktop'
import { Button, CopyButton, Spinner } from '../../ui/Button'
import { DialogActions } from '../../ui/Dialog'
import { OutsideLink, webAddress } from '../../ui/OutsideLink'
import { PasteAnswer } from '../../ui/PasteAnswer'
import { Callout, ErrorNote } from '../../ui/States'
import { useAttempt } from '../../ui/useAttempt'
import { answerSignIn, type Service } from './queries'
import { sealedAnswer } from './relayAnswer'
import { t } from './strings'

export const SignInFailure = ({ error, action }: { error: Msg; action?: ReactNode }) => (
  <Callout tone="danger" role="alert" action={action}>
    {sentence(error)}
  </Callout>
)

interface PendingSignInProps {
  service: Service
  signIn: Schemas['ConnectionSignIn']
  onCancel: () => void
}

/** A sign-in under way. Its page opens from a click of its own, which no browser blocks. */
export function PendingSignIn({ service: { name, title }, signIn: { flow, url, code }, onCancel }: PendingSignInProps) {
  const panel = useRef<HTMLDivElement>(null)
  useEffect(() => panel.current?.querySelector<HTMLElement>('a, button')?.focus(), [])
  const answer = (text: string) => answerSignIn(name, text)
  return (
    <div ref={panel} className="stack">
      <p>{t(`lead_${flow}`, { title })}</p>
      <div className="sign-in-stage stack">
        {code && (
          <div className="row">
            <code className="device-code">{code}</code>
            <CopyButton text={code} label={t('copyCode')} />
          </div>
        )}
        {flow === 'relay' && !onDesktop ? (
          <RelayWindow url={url} onAnswer={answer} />
        ) : (
          <OutsideLink url={url} className="button primary" />
        )}
        <p className="row small muted" role="status">
          <Spinner />
          {t('waiting')}
        </p>
      </div>
      {flow === 'browser' && <PasteAnswer onAnswer={answer} />}
      {flow === 'relay' && <PasteAnswer line={t('noAnswer')} label={t('sealedAnswer')} onAnswer={answer} />}
      <DialogActions>
        <Button onClick={onCancel}>{t('cancel')}</Button>
      </DialogActions>
    </div>
  )
}

function RelayWindow({ url, onAnswer }: { url: string; onAnswer: (sealed: string) => Promise<unknown> }) {
  const [popup, setPopup] = useState<Window | null>()
  const { busy, error, attempt } = useAttempt()
  const address = webAddress(url)
  useEffect(() => {
    if (!popup || !address) return
    const hear = (event: MessageEvent) => {
      const sealed = sealedAnswer(event, popup, address.origin)
      if (!sealed) return
      popup.close()
      attempt(() => onAnswer(sealed))
    }
    addEventListener('message', hear)
    return () => removeEventListener('message', hear)
  })
  if (!address) return null
  const openWindow = () => {
    if (popup && !popup.closed) popup.focus()
    else setPopup(open(address.href, '_blank', 'popup,width=560,height=720'))
  }
  return (
    <>
      <Button variant="primary" busy={busy} onClick={openWindow}>
        {t('openWindow', { host: address.host })}
        <ExternalLink />
      </Button>
      {popup === null && <ErrorNote error={t('popupBlocked')} />}
      <ErrorNote error={error} />
    </>
  )
}
