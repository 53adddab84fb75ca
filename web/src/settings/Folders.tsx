import { useQuery } from '@tanstack/react-query'
import { Plus } from 'lucide-react'
import { workspacesQuery } from '../api/resources'
import { Button } from '../ui/Button'
import { showDialog } from '../ui/dialogs'
import { EmptyCard, Loaded, Section } from '../ui/Section'
import { FolderDialog } from '../workspaces/FolderDialog'
import { t } from './permissionStrings'
import { TrustedFolder } from './TrustedFolder'

export function Folders() {
  const folders = useQuery(workspacesQuery)
  return (
    <Section
      title={t('folders')}
      hint={t('foldersHint')}
      action={
        <Button icon={Plus} onClick={() => showDialog((close) => <FolderDialog onClose={close} />)}>
          {t('trustFolder')}
        </Button>
      }
    >
      <Loaded query={folders}>
        {(items) =>
          items.length === 0 ? (
            <EmptyCard>{t('noFolders')}</EmptyCard>
          ) : (
            items.map((folder) => <TrustedFolder key={folder.path} folder={folder} />)
          )
        }
      </Loaded>
    </Section>
  )
}
