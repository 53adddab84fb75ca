import { navigate } from 'wouter/use-browser-location'
import { api, data } from '../api/client'
import { hasCode } from '../api/error'
import type { Conversation, Schemas } from '../api/types'
import { routes } from '../platform/routes'
import { restore } from '../review/queries'
import { RestoreReport } from '../review/RestoreReport'
import { Dialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { toast } from '../ui/toast'
import { t } from './strings'

/** Says what an undo did. `asked` says that files were what the user wanted back, so even nothing is worth a word. */
export function reportRestoration(restoration: Schemas['Restoration'], asked: boolean) {
  if (restoration.conflicts.length + restoration.notes.length > 0 || (asked && restoration.restored.length === 0)) {
    showDialog((close) => (
      <Dialog title={t('rewound')} onClose={close}>
        <RestoreReport direction="undo" report={restoration} onDismiss={close} />
      </Dialog>
    ))
  } else if (restoration.restored.length > 0) {
    toast(t('restored', { count: restoration.restored.length }))
  }
}

const changedRuns = async ({ id: conversation, workspace }: Conversation) =>
  (await data(api.GET('/api/v1/changes', { params: { query: { workspace, conversation } } }))).items

const review = ({ id: conversation, workspace }: Conversation, run: string) =>
  navigate(routes.review({ workspace, run, conversation }))

export async function reviewLatest(conversation: Conversation) {
  const [run] = await changedRuns(conversation)
  if (run) review(conversation, run.id)
  else toast(t('noChanges'), { tone: 'warning' })
}

/** Undoes the newest run that still stands. Where a change may be the user's own, its review opens instead. */
export async function undoLatest(conversation: Conversation) {
  const run = (await changedRuns(conversation)).find(({ undone }) => undone !== 'wholly')
  if (!run) return toast(t('nothingToUndo'), { tone: 'warning' })
  if (run.files === 0 && !run.damaged) {
    review(conversation, run.id)
    return toast(t('nothingCovered'), { tone: 'warning' })
  }
  try {
    reportRestoration(await restore(conversation.workspace, run.id, 'undo', {}), true)
  } catch (error) {
    if (hasCode(error, 'needs_confirmation')) review(conversation, run.id)
    throw error
  }
}
