import { useQuery } from '@tanstack/react-query'
import { workspaceReviewQuery, workspacesQuery } from '../api/resources'
import { Button } from '../ui/Button'
import { showDialog } from '../ui/dialogs'
import { Callout, ErrorNote } from '../ui/States'
import { FolderDialog } from './FolderDialog'
import { t } from './strings'

/** Says that a folder is missing or not trusted yet, and offers its review. */
export function TrustNotice({ workspace }: { workspace: string }) {
  const { data: trusted } = useQuery(workspacesQuery)
  const known = trusted?.find(({ path }) => path === workspace)
  const { data: review, error } = useQuery({ ...workspaceReviewQuery(workspace), enabled: Boolean(trusted && !known) })
  if (known) return known.missing && <Callout tone="danger">{t('missingFolder')}</Callout>
  if (!review || review.trusted) return <ErrorNote error={error} />
  const open = () => showDialog((close) => <FolderDialog workspace={workspace} onClose={close} />)
  return (
    <Callout
      tone="warning"
      action={
        <Button small onClick={open}>
          {t('reviewTrust')}
        </Button>
      }
    >
      {t('untrusted')}
    </Callout>
  )
}
