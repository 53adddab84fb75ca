import { useQuery } from '@tanstack/react-query'
import { Plus } from 'lucide-react'
import { useState } from 'react'
import { workspacesQuery } from '../api/resources'
import { Button } from '../ui/Button'
import { EmptyCard, Loaded, Section } from '../ui/Section'
import { FolderDialog } from '../workspaces/FolderDialog'
import { t } from './permissionStrings'
import { TrustedFolder } from './TrustedFolder'

export function Folders() {
  const folders = useQuery(workspacesQuery)
  const [adding, setAdding] = useState(false)
  return (
    <Section
      title={t('folders')}
      hint={t('foldersHint')}
      action={
        <Button icon={Plus} onClick={() => setAdding(true)}>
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
      {adding && <FolderDialog onClose={() => setAdding(false)} />}
    </Section>
  )
}
