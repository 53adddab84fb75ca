import { useMutation } from '@tanstack/react-query'
import { useState } from 'react'
import { hasCode } from '../api/error'
import { toastError } from '../ui/toast'
import { ConfirmUndo } from './ConfirmUndo'
import { restore, type ChangedFile, type Direction, type Selection } from './queries'
import { RestoreReport } from './RestoreReport'

/**
 * Undo and redo of a run, or of one of its files. The caller draws `feedback`: the report of what happened,
 * and the question that comes first where a change may be the user's own.
 */
export function useRestore(workspace: string, run: string, files: ChangedFile[]) {
  const [asking, setAsking] = useState<{ file?: ChangedFile }>()
  const pending = files.filter((file) => !file.undone)
  const mutation = useMutation({
    mutationFn: ({ direction, ...selection }: Selection & { direction: Direction }) =>
      restore(workspace, run, direction, selection),
    meta: { inline: true },
  })

  const start = (direction: Direction, file?: ChangedFile) => {
    const paths = file && pathsOf(file)
    const ask = () => setAsking({ file })
    if (direction === 'undo' && !file && pending.some(({ how }) => how !== 'edit')) return ask()
    mutation.mutate(
      { direction, paths },
      { onError: (error) => (hasCode(error, 'needs_confirmation') ? ask() : toastError(error)) },
    )
  }

  const feedback = (
    <>
      <div role="status">
        {mutation.data && (
          <RestoreReport direction={mutation.variables.direction} report={mutation.data} onDismiss={mutation.reset} />
        )}
      </div>
      {asking && (
        <ConfirmUndo
          files={asking.file ? [asking.file] : pending}
          onConfirm={(kept) =>
            mutation.mutateAsync({
              direction: 'undo',
              paths: asking.file && pathsOf(asking.file),
              keep: kept.flatMap(pathsOf),
              confirmed: true,
            })
          }
          onClose={() => setAsking(undefined)}
        />
      )}
    </>
  )
  return { start, busy: mutation.isPending, feedback }
}

export type Restore = ReturnType<typeof useRestore>

const pathsOf = ({ path, from }: ChangedFile) => (from ? [path, from] : [path])
