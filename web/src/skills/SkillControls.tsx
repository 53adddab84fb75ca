import { Download, Ellipsis, Pencil, Trash2 } from 'lucide-react'
import { navigate } from 'wouter/use-browser-location'
import { api, data, download } from '../api/client'
import { refresh } from '../api/queries'
import type { Schemas } from '../api/types'
import { useChange } from '../api/useChange'
import { Path, ScopeBadge } from '../extensions/parts'
import { byName } from '../extensions/queries'
import { routes } from '../platform/routes'
import { Button } from '../ui/Button'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { Menu, MenuItem, MenuSeparator } from '../ui/Menu'
import { Badge } from '../ui/States'
import { Switch } from '../ui/Switch'
import { toast, toastError } from '../ui/toast'
import { t } from './strings'

type Skill = Schemas['Skill']

export function SkillBadges({ skill }: { skill: Skill }) {
  return (
    <>
      <ScopeBadge scope={skill.scope} />
      {skill.disabled && <Badge>{t('disabled')}</Badge>}
      {skill.for_model !== skill.for_user && <Badge>{t(skill.for_user ? 'onlyUser' : 'onlyModel')}</Badge>}
    </>
  )
}

/** A skill's switch and menu, in its row or, when it is `open`, over its editor. */
export function SkillControls({ workspace, skill, open }: { workspace: string; skill: Skill; open?: boolean }) {
  const { name } = skill
  const which = byName(workspace, name)
  const enable = useChange(
    (on: boolean) => api.PATCH('/api/v1/skills/{name}', { ...which, body: { disabled: !on } }),
    ['extensions'],
  )
  const save = async () =>
    download(await data(api.GET('/api/v1/skills/{name}/export', { ...which, parseAs: 'blob' })), `${name}.zip`)
  const remove = async () => {
    const { undo_in: folder } = await data(api.DELETE('/api/v1/skills/{name}', which))
    if (open) navigate(routes.skills(undefined, workspace), { replace: true })
    toast(t('deleted', { name, folder }))
    await refresh('extensions')
  }
  const confirm = () =>
    showDialog((close) => (
      <ConfirmDialog danger title={t('deleteTitle', { name })} action={t('delete')} onConfirm={remove} onClose={close}>
        <p className="muted">{t('deleteText')}</p>
        <Path path={skill.path?.replace(/[^/]*$/, '')} />
      </ConfirmDialog>
    ))
  return (
    <div className="row">
      <Switch
        label={t('useNamed', { name })}
        on={enable.isPending ? enable.variables : !skill.disabled}
        onChange={enable.mutate}
      />
      <Menu trigger={<Button variant="ghost" className="icon" icon={Ellipsis} aria-label={t('moreFor', { name })} />}>
        {!open && (
          <MenuItem icon={Pencil} onSelect={() => navigate(routes.skill(name, workspace))}>
            {t('edit')}
          </MenuItem>
        )}
        <MenuItem icon={Download} onSelect={() => void save().catch(toastError)}>
          {t('export')}
        </MenuItem>
        <MenuSeparator />
        <MenuItem danger icon={Trash2} onSelect={confirm}>
          {t('delete')}
        </MenuItem>
      </Menu>
    </div>
  )
}
