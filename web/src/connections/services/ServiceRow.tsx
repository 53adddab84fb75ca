import { useMutation } from '@tanstack/react-query'
import { Ellipsis, KeyRound, LogIn, Plug, Settings2, Unplug, UserPlus } from 'lucide-react'
import { api } from '../../api/client'
import { hasCode } from '../../api/error'
import { inLanguage } from '../../i18n'
import { Button } from '../../ui/Button'
import { ExactText } from '../../ui/ExactText'
import { Menu, MenuItem, MenuSeparator } from '../../ui/Menu'
import { Badge, Callout, type Tone } from '../../ui/States'
import { Switch } from '../../ui/Switch'
import { toast, toastError } from '../../ui/toast'
import { openAddAccountDialog } from './AddAccount'
import { OnlyCopyWarning, openBackupDialog } from './Backup'
import { openConnectDialog } from './ConnectDialog'
import { openDisconnectDialog } from './Disconnect'
import { SignInFailure } from './PendingSignIn'
import { updateService, adjustableFields, inService, cancelSignIn, changeService, type Service } from './queries'
import { ServiceDetails } from './ServiceDetails'
import { openSettingsDialog } from './SettingsDialog'
import { t } from './strings'
import { isUnusual, initialValue } from './values'

const tones: Record<Service['state'], Tone> = {
  not_connected: 'neutral',
  connected: 'success',
  off: 'neutral',
  needs_sign_in: 'warning',
}

export function ServiceRow({ service }: { service: Service }) {
  const { title, about, state, saved } = service
  return (
    <li className="server" aria-label={title}>
      <Plug />
      <div className="grow stack">
        <div className="extension-head">
          <div className="setting-text">
            <div className="setting-label">
              {title}
              <span className="row" role="status">
                <Badge tone={tones[state]}>{t(`state_${state}`)}</Badge>
              </span>
              {saved && <SettingBadges service={service} />}
            </div>
            <p className="small muted">{saved ? <ExactText text={saved.account} /> : inLanguage(about)}</p>
          </div>
          {saved ? (
            <Controls service={service} />
          ) : (
            <Button small aria-label={t('connectNamed', { title })} onClick={() => openConnectDialog(service)}>
              {t('connect')}
            </Button>
          )}
        </div>
        <SignInNote service={service} />
        {saved?.only_copy && <OnlyCopyWarning service={service} />}
        {saved && <ServiceDetails service={service} saved={saved} />}
      </div>
    </li>
  )
}

function SettingBadges({ service }: { service: Service }) {
  const { saved } = service
  return (
    <>
      {saved?.read_only && <Badge>{t('readOnly')}</Badge>}
      {adjustableFields(service).map((field) => {
        const value = field.choices && initialValue(field, saved)
        return (
          value && (
            <Badge key={field.name} tone={isUnusual(field, value) ? 'warning' : 'neutral'}>
              {value}
            </Badge>
          )
        )
      })}
    </>
  )
}

function Controls({ service }: { service: Service }) {
  const { name, title, state, saved } = service
  const test = useMutation({
    mutationFn: () => changeService(() => api.POST('/api/v1/connections/{name}/test', inService(name))),
    onSuccess: (tested) => toast(t('tested', { title, account: tested.saved?.account ?? '' }), { tone: 'success' }),
    // The row itself says when a sign-in has lapsed.
    onError: (error) => (state === 'off' || !hasCode(error, 'needs_sign_in')) && toastError(error),
    meta: { inline: true },
  })
  const enable = useMutation({ mutationFn: (enabled: boolean) => updateService(name, { enabled }) })
  return (
    <div className="row">
      <Button small aria-label={t('testNamed', { title })} busy={test.isPending} onClick={() => test.mutate()}>
        {t('test')}
      </Button>
      <Switch
        label={t('useNamed', { title })}
        on={enable.isPending ? enable.variables : state !== 'off'}
        onChange={enable.mutate}
      />
      <Menu trigger={<Button variant="ghost" className="icon" icon={Ellipsis} aria-label={t('moreFor', { title })} />}>
        <MenuItem icon={Settings2} onSelect={() => openSettingsDialog(service)}>
          {t('settings')}
        </MenuItem>
        <MenuItem icon={LogIn} onSelect={() => openConnectDialog(service)}>
          {t('connectAgain')}
        </MenuItem>
        {service.can_add_account && (
          <MenuItem icon={UserPlus} onSelect={() => openAddAccountDialog(service)}>
            {t('addAccount')}
          </MenuItem>
        )}
        {saved?.can_back_up && (
          <MenuItem icon={KeyRound} onSelect={() => openBackupDialog(service)}>
            {t('backUp')}
          </MenuItem>
        )}
        <MenuSeparator />
        <MenuItem danger icon={Unplug} onSelect={() => openDisconnectDialog(service)}>
          {t('disconnect')}
        </MenuItem>
      </Menu>
    </div>
  )
}

/** A sign-in that is under way, that failed, or that is due. */
function SignInNote({ service }: { service: Service }) {
  const { name, title, state, sign_in: signIn } = service
  if (signIn?.error_msg) {
    const dismiss = (
      <Button small onClick={() => void cancelSignIn(name).catch(toastError)}>
        {t('dismiss')}
      </Button>
    )
    return <SignInFailure error={signIn.error_msg} action={dismiss} />
  }
  if (!signIn && state !== 'needs_sign_in') return null
  const goOn = (
    <Button small variant="primary" onClick={() => openConnectDialog(service)}>
      {t(signIn ? 'continue' : 'signInAgain')}
    </Button>
  )
  return (
    <Callout tone={signIn ? 'accent' : 'warning'} action={goOn}>
      {t(signIn ? 'underWay' : 'lapsed', { title })}
    </Callout>
  )
}
