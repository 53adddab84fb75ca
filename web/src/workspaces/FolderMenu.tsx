import { useQuery } from '@tanstack/react-query'
import { ChevronDown, Folder, FolderOpen, MessageSquare } from 'lucide-react'
import { workspacesQuery } from '../api/resources'
import { baseName } from '../i18n/format'
import { Button } from '../ui/Button'
import { showDialog } from '../ui/dialogs'
import { Menu, MenuChoices, MenuItem, MenuSeparator } from '../ui/Menu'
import { FolderDialog } from './FolderDialog'
import { t } from './strings'

export const openFolder = (onPick: (workspace: string) => void) =>
  showDialog((close) => <FolderDialog onPick={onPick} onClose={close} />)

interface FolderMenuProps {
  workspace: string
  /** What it means here to choose no folder. */
  noneHint: string
  onChange: (workspace: string) => void
}

export function FolderMenu({ workspace, noneHint, onChange }: FolderMenuProps) {
  const { data: trusted = [] } = useQuery(workspacesQuery)
  const paths = new Set(
    [...trusted.filter(({ missing }) => !missing).map(({ path }) => path), workspace].filter(Boolean),
  )
  const options = [
    ...[...paths].map((path) => ({ value: path, label: baseName(path), hint: path })),
    { value: '', label: t('noFolder'), hint: noneHint },
  ]
  const name = baseName(workspace) || t('noFolder')
  const trigger = (
    <Button icon={workspace ? Folder : MessageSquare} aria-label={t('folderNamed', { name })}>
      <span className="truncate">{name}</span>
      <ChevronDown />
    </Button>
  )
  return (
    <Menu trigger={trigger}>
      <MenuChoices label={t('folder')} value={workspace} options={options} onChange={onChange} />
      <MenuSeparator />
      <MenuItem icon={FolderOpen} onSelect={() => openFolder(onChange)}>
        {t('openFolder')}
      </MenuItem>
    </Menu>
  )
}
