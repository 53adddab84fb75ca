import { useQuery } from '@tanstack/react-query'
import { X } from 'lucide-react'
import { Link } from 'wouter'
import { setNotices, useLive } from '../api/live'
import { stateQuery } from '../api/resources'
import type { Conversation } from '../api/types'
import { setArchived } from '../conversations/actions'
import { baseName } from '../i18n/format'
import { sentence } from '../i18n/messages'
import { routes } from '../platform/routes'
import { UntrustedExtensionsNotice } from '../skills/ExtensionNotices'
import { Button, IconButton } from '../ui/Button'
import { Callout } from '../ui/States'
import { toastError } from '../ui/toast'
import { TrustNotice } from '../workspaces/TrustNotice'
import { t } from './strings'
import { t as worktreeText } from './worktreeStrings'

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
      {workspace && <TrustNotice workspace={workspace} />}
      <UntrustedExtensionsNotice workspace={workspace} />
      {conversation?.worktree && (
        <Callout
          action={
            <Link className="button secondary small" href={routes.worktree(id)}>
              {worktreeText('review')}
            </Link>
          }
        >
          {worktreeText('working', { folder: baseName(conversation.worktree.workspace) })}
        </Callout>
      )}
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
      {notices?.map((notice) => (
        <Callout
          key={notice.text}
          tone="warning"
          role="status"
          action={
            <IconButton
              small
              icon={X}
              label={t('dismiss')}
              onClick={() => setNotices(id, (all) => all.filter((other) => other !== notice))}
            />
          }
        >
          {sentence(notice)}
        </Callout>
      ))}
    </>
  )
}
