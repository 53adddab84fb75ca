import { useEffect, useState, type FormEvent } from 'react'
import { api } from '../../api/client'
import { inLanguage } from '../../i18n'
import { Button } from '../../ui/Button'
import { Dialog, DialogActions } from '../../ui/Dialog'
import { showDialog } from '../../ui/dialogs'
import { Checkbox, Choices } from '../../ui/Field'
import { ErrorNote, LossWarning } from '../../ui/States'
import { toastError } from '../../ui/toast'
import { useAttempt } from '../../ui/useAttempt'
import { KeyLossWarning } from './Backup'
import { Fields } from './Fields'
import { Guide } from './Guide'
import { SignInFailure, PendingSignIn } from './PendingSignIn'
import { inService, cancelSignIn, changeService, savedMethod, useLatestService, type Service } from './queries'
import { t } from './strings'
import { changedValues, initialValue, type TypedValues } from './values'

/** Connects a service or signs in again, or takes up the sign-in that is under way. */
export const openConnectDialog = (service: Service) =>
  showDialog((close) => <ConnectDialog opened={service} onClose={close} />)

function ConnectDialog({ opened, onClose }: { opened: Service; onClose: () => void }) {
  // Read here, beside `begun`: a parent's copy could still lack the sign-in, which would then seem to have ended.
  const service = useLatestService(opened)
  const { name, title, methods, saved, sign_in: signIn } = service
  // A wallet's own method would make a new key, so that one has to be chosen.
  const [chosen, setChosen] = useState(saved?.can_back_up ? undefined : savedMethod(service)?.name)
  const [readOnly, setReadOnly] = useState(Boolean(saved?.read_only && !savedMethod(service)?.read_only))
  const [typed, setTyped] = useState<TypedValues>({})
  const [discard, setDiscard] = useState(false)
  const [begun, setBegun] = useState(Boolean(signIn && !signIn.error_msg))
  const { busy, error, attempt } = useAttempt()
  const ended = begun && !signIn
  useEffect(() => {
    if (ended) onClose()
  }, [ended, onClose])

  const method = methods.find((one) => one.name === chosen) ?? methods[0]
  if (!method || ended) return null
  const plain = method.fields.filter(({ secret }) => !secret)
  const plainValues = Object.fromEntries(
    plain.map((field) => [field.name, typed[field.name] ?? initialValue(field, saved)]),
  )
  const choice = { method: method.name, read_only: readOnly }
  const choose = (next: string) => {
    setChosen(next)
    setTyped(changedValues(plain, typed, saved)) // a secret is for one method, and must not follow to another
  }
  const connect = (event: FormEvent) => {
    event.preventDefault()
    const values = changedValues(method.fields, typed, saved)
    const body = { ...choice, values, discard, opener: method.flow === 'relay' ? location.origin : undefined }
    attempt(async () => {
      setBegun(false)
      await changeService(() => api.PUT('/api/v1/connections/{name}', { ...inService(name), body }))
      setBegun(true)
    })
  }
  const giveUp = () => {
    if (signIn) cancelSignIn(name).catch(toastError)
    onClose()
  }
  return (
    <Dialog wide sticky title={t('connectNamed', { title })} onClose={giveUp}>
      {begun && signIn && !signIn.error_msg ? (
        <PendingSignIn service={service} signIn={signIn} onCancel={giveUp} />
      ) : (
        <form className="stack" onSubmit={connect}>
          {methods.length > 1 && (
            <Choices
              label={t('method')}
              value={method.name}
              options={methods.map((one) => ({ value: one.name, label: inLanguage(one.title) }))}
              onChange={choose}
            />
          )}
          {!method.read_only && (
            <Checkbox
              label={t('readOnly')}
              hint={t('readOnlyHint')}
              checked={readOnly}
              onChange={({ target }) => setReadOnly(target.checked)}
            />
          )}
          {method.flow === 'relay' && <p className="muted">{t('relayMethodHint')}</p>}
          <Guide name={name} choice={{ ...choice, values: plainValues }} />
          <Fields key={method.name} fields={method.fields} saved={saved} typed={typed} onChange={setTyped} />
          {method.fields.some(({ secret }) => secret) && <p className="small muted">{t('secretsHint')}</p>}
          {saved?.can_back_up ? (
            <KeyLossWarning service={service} discard={discard} onDiscard={setDiscard} />
          ) : (
            saved && !begun && <LossWarning>{t('replacesAccount', { account: saved.account })}</LossWarning>
          )}
          <div className="setup-failure" key={String(busy)} ref={error || signIn?.error_msg ? reveal : undefined}>
            {error ? (
              <ErrorNote error={error} />
            ) : (
              !busy && signIn?.error_msg && <SignInFailure error={signIn.error_msg} />
            )}
          </div>
          <DialogActions>
            <Button onClick={giveUp}>{t('cancel')}</Button>
            <Button type="submit" variant="primary" busy={busy} disabled={saved?.can_back_up && !discard}>
              {t(method.flow === 'given' ? 'connect' : 'continue')}
            </Button>
          </DialogActions>
        </form>
      )}
    </Dialog>
  )
}

/** The form is long, and a failure stands at its end. */
const reveal = (note: HTMLElement | null) => note?.nextElementSibling?.scrollIntoView({ block: 'nearest' })
