import { useMutation } from '@tanstack/react-query'
import { Ellipsis, Globe, LogIn, LogOut, Pencil, ShieldOff, SquareTerminal, Trash2 } from 'lucide-react'
import { api } from '../api/client'
import { Verbatim } from '../extensions/parts'
import { byName } from '../extensions/queries'
import { CommandText, useTrust } from '../extensions/Runnable'
import { sentence } from '../i18n/messages'
import { Button, Spinner } from '../ui/Button'
import { confirmLoss } from '../ui/Dialog'
import { Menu, MenuItem, MenuSeparator } from '../ui/Menu'
import { Badge, Callout, type Tone } from '../ui/States'
import { Switch } from '../ui/Switch'
import { toastError } from '../ui/toast'
import { Capabilities } from './Capabilities'
import { addressOf } from './form'
import { changeServer, isUsable, saveServer, signOut, testServer, type Server, type ServerProps } from './queries'
import { openServerDialog } from './ServerDialog'
import { SigningIn, useSignIn } from './SignIn'
import { t } from './strings'
import { Variables } from './Variables'
import { Warnings } from './Warnings'

const tones: Record<Server['state'], Tone> = {
  idle: 'neutral',
  starting: 'accent',
  connected: 'success',
  failed: 'danger',
  needs_sign_in: 'warning',
  signing_in: 'accent',
  untrusted: 'warning',
  disabled: 'neutral',
  invalid: 'danger',
}

export function ServerRow({ workspace, server }: ServerProps) {
  const { name, state, definition, error, stderr, runs } = server
  const test = useMutation({ mutationFn: () => testServer(workspace, name) })
  const enable = useMutation({
    mutationFn: (on: boolean) => saveServer(workspace, name, { ...definition, disabled: !on }),
  })
  const trust = useTrust(workspace, server.hash)
  const signIn = useSignIn(workspace, server, test.mutate)
  const own = server.source === 'user'
  const shown = test.isPending ? 'starting' : state
  // The badge and the button say as much.
  const onlyNeedsSignIn = server.error_msg?.code === 'mcp.needs_sign_in'
  const Icon = definition.url ? Globe : SquareTerminal
  return (
    <li className="server" aria-label={name}>
      <Icon />
      <div className="grow stack">
        <div className="extension-head">
          <div className="setting-text">
            <div className="setting-label">
              {name}
              <span className="row" role="status">
                <Badge tone={tones[shown]}>
                  {shown === 'starting' && <Spinner />}
                  {t(`state_${shown}`)}
                </Badge>
              </span>
              {server.signed_in && state !== 'needs_sign_in' && <Badge>{t('signedIn')}</Badge>}
            </div>
            {state !== 'untrusted' && (definition.url || definition.command) && (
              <code className="extension-path extension-summary" title={runs}>
                {own ? addressOf(definition) : runs}
              </code>
            )}
          </div>
          <div className="row">
            {state === 'untrusted' && (
              <Button
                small
                busy={trust.isPending}
                onClick={() => trust.mutate(true, { onSuccess: () => test.mutate() })}
              >
                {t('trustAndStart')}
              </Button>
            )}
            {state === 'needs_sign_in' && (
              <Button small variant="primary" busy={signIn.isPending} onClick={() => signIn.mutate()}>
                {t('signIn')}
              </Button>
            )}
            {isUsable(server) && state !== 'signing_in' && (
              <Button small aria-label={t('testNamed', { name })} onClick={() => shown !== 'starting' && test.mutate()}>
                {t('test')}
              </Button>
            )}
            {own && (
              <Switch
                label={t('useNamed', { name })}
                on={enable.isPending ? enable.variables : !definition.disabled}
                onChange={enable.mutate}
              />
            )}
            {(own || isUsable(server)) && (
              <ServerMenu
                workspace={workspace}
                server={server}
                onSignIn={signIn.mutate}
                onDistrust={() => trust.mutate(false)}
              />
            )}
          </div>
        </div>
        {state === 'untrusted' && <CommandText text={runs} />}
        {error && !onlyNeedsSignIn && (
          <Callout tone={state === 'needs_sign_in' ? 'warning' : 'danger'}>
            {sentence(server.error_msg ?? error)}
          </Callout>
        )}
        {stderr && <Verbatim label={t('stderr', { name })} text={stderr.trimEnd()} />}
        {state === 'signing_in' && <SigningIn workspace={workspace} server={server} url={signIn.data?.url} />}
        {state !== 'disabled' && <Warnings server={server} />}
        <Variables workspace={workspace} server={server} />
        {server.revision && isUsable(server) && <Capabilities workspace={workspace} server={server} />}
      </div>
    </li>
  )
}

function ServerMenu({
  workspace,
  server,
  onSignIn,
  onDistrust,
}: ServerProps & { onSignIn: () => void; onDistrust: () => void }) {
  const { name, source, definition } = server
  const remove = () => changeServer(() => api.DELETE('/api/v1/mcp/servers/{name}', byName(workspace, name)))
  const confirm = () =>
    confirmLoss({ title: t('removeTitle', { name }), text: t('removeText'), action: t('remove') }, remove)
  return (
    <Menu trigger={<Button variant="ghost" className="icon" icon={Ellipsis} aria-label={t('moreFor', { name })} />}>
      {source === 'user' && (
        <MenuItem icon={Pencil} onSelect={() => openServerDialog(workspace, server)}>
          {t('edit')}
        </MenuItem>
      )}
      {server.signed_in ? (
        <MenuItem icon={LogOut} onSelect={() => void signOut(workspace, name).catch(toastError)}>
          {t('signOut')}
        </MenuItem>
      ) : (
        definition.url && (
          <MenuItem icon={LogIn} disabled={!isUsable(server)} onSelect={() => onSignIn()}>
            {t('signIn')}
          </MenuItem>
        )
      )}
      {source === 'user' ? (
        <>
          <MenuSeparator />
          <MenuItem danger icon={Trash2} onSelect={confirm}>
            {t('remove')}
          </MenuItem>
        </>
      ) : (
        <MenuItem icon={ShieldOff} onSelect={onDistrust}>
          {t('distrust')}
        </MenuItem>
      )}
    </Menu>
  )
}
