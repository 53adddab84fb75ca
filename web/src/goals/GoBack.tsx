import { api, data } from '../api/client'
import { hasCode } from '../api/error'
import { refresh } from '../api/queries'
import { reportRestoration } from '../chat/restoration'
import { ConfirmDialog } from '../ui/Dialog'
import { showDialog } from '../ui/dialogs'
import { ExactText } from '../ui/ExactText'
import { inGoal } from './queries'
import { t } from './strings'

interface GoBackProps {
  id: string
  checkpoint: number
  /** Files in which the user may have made changes too. With them, this is the second question. */
  doubtful?: string[]
  onClose: () => void
}

export function GoBackDialog({ id, checkpoint, doubtful, onClose }: GoBackProps) {
  const goBack = async () => {
    try {
      const body = { checkpoint, confirmed: Boolean(doubtful) }
      reportRestoration(await data(api.POST('/api/v1/goals/{id}/back', { ...inGoal(id), body })), false)
      await refresh('goals')
    } catch (error) {
      if (doubtful || !hasCode(error, 'needs_confirmation')) throw error
      showDialog((close) => (
        <GoBackDialog id={id} checkpoint={checkpoint} doubtful={error.params.paths ?? []} onClose={close} />
      ))
    }
  }
  return (
    <ConfirmDialog
      title={t('goBackTo', { number: checkpoint })}
      action={t(doubtful ? 'goBackAnyway' : 'goBack')}
      onConfirm={goBack}
      onClose={onClose}
    >
      <p className="muted">{t(doubtful ? 'goBackDoubt' : 'goBackText')}</p>
      {doubtful && (
        <pre className="verbatim">
          <ExactText text={doubtful.join('\n')} />
        </pre>
      )}
    </ConfirmDialog>
  )
}
