import { useSearchParams } from 'wouter'
import { useNextConversation } from '../conversations/nextConversation'
import { FolderMenu } from '../workspaces/FolderMenu'
import { TrustNotice } from '../workspaces/TrustNotice'
import { t } from './strings'

/** The folder that a page is about: the one in its address, or else that of the next conversation. Empty is none. */
export function useFolder() {
  const upcoming = useNextConversation(({ workspace }) => workspace)
  return useSearchParams()[0].get('workspace') ?? upcoming
}

export function FolderChoice({ onChange }: { onChange: (workspace: string) => void }) {
  return <FolderMenu workspace={useFolder()} noneHint={t('noFolderHint')} onChange={onChange} />
}

/** Says so if the folder is not trusted, since then nothing of its own is listed. */
export function FolderNotice() {
  const workspace = useFolder()
  return <div className="extension-notice">{workspace && <TrustNotice workspace={workspace} />}</div>
}
