import { joinArgv } from '../approvals/quote'
import { Button, CopyButton } from '../ui/Button'
import { Dialog, DialogActions } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { Callout } from '../ui/States'
import type { Automation } from './queries'
import { t } from './triggerStrings'

export function Copyable({ label, text }: { label: string; text: string }) {
  return (
    <div className="field" role="group" aria-label={label}>
      <span className="muted small">{label}</span>
      <div className="copyable">
        <code className="grow">{text}</code>
        <CopyButton text={text} label={t('copyNamed', { name: label })} />
      </div>
    </div>
  )
}

/** The server gives a secret once, and only this dialog holds it. */
export function showSecret({ webhook_url: url = '', trigger }: Automation, secret: string, onClosed?: () => void) {
  const example = joinArgv(['curl', '-H', `Authorization: Bearer ${secret}`, '--json', '{"text":"hello"}', url])
  showDialog(
    (close) => (
      <Dialog wide title={t('secretTitle')} onClose={close}>
        <Callout tone="warning">{t('secretOnce')}</Callout>
        <Copyable label={t('secret')} text={secret} />
        <Copyable label={t('address')} text={url} />
        {trigger.auth === 'hmac' ? (
          <p className="muted">{t('hmacHint')}</p>
        ) : (
          <Copyable label={t('example')} text={example} />
        )}
        <DialogActions>
          <Button variant="primary" onClick={close}>
            {t('done')}
          </Button>
        </DialogActions>
      </Dialog>
    ),
    onClosed,
  )
}
