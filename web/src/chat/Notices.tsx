import { useQuery } from '@tanstack/react-query'
import { X } from 'lucide-react'
import { Link } from 'wouter'
import { setNotices, useLive } from '../api/live'
import { stateQuery, workspaceReviewQuery, workspacesQuery } from '../api/resources'
import type { Conversation } from '../api/types'
import { routes } from '../app/routes'
import { setArchived } from '../conversations/actions'
import { FolderDialog } from '../onboarding/FolderDialog'
import { AwaitingTrust } from '../skills/entrances'
import { Button, IconButton } from '../ui/Button'
import { showDialog } from '../ui/dialogs'
import { Callout, ErrorNote } from '../ui/States'
import { toastError } from '../ui/toast'
import { serverPhrase } from './phraseStrings'
import { t } from './strings'

/** What stands in the way of the next message, and what the server had to say of the last. */
export function Notices({ workspace, conversation }: { workspace: string; conversation?: Conversation }) {
  const id = conversation?.id ?? ''
  const notices = useLive((live) => live.notices[id])
  const noModel = useQuery(stateQuery).data?.set_up === false && !conversation?.settings.provider
  return (
    <>
      {noModel && (
        <Callout
          tone="warning"
          action={
            <Link className="button secondary small" href={routes.settings('providers')}>
              {t('setUpModel')}
            </Link>
          }
        >
          {t('noModel')}
        </Callout>
      )}
      {workspace && <Trust workspace={workspace} />}
      <AwaitingTrust workspace={workspace} />
      {conversation?.archived && (
        <Callout
          action={
            <Button small onClick={() => void setArchived(id, false).catch(toastError)}>
              {t('unarchive')}
            </Button>
          }
        >
          {t('archived')}
        </Callout>
      )}
      {notices?.map((text) => (
        <Callout
          key={text}
          tone="warning"
          role="status"
          action={
            <IconButton
              small
              icon={X}
              label={t('dismiss')}
              onClick={() => setNotices(id, (all) => all.filter((other) => other !== text))}
            />
          }
        >
          {serverPhrase(text)}
        </Callout>
      ))}
    </>
  )
}

export function Trust({ workspace }: { workspace: string }) {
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
