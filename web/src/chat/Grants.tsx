import { useMutation, useQuery } from '@tanstack/react-query'
import { Check } from 'lucide-react'
import { api } from '../api/client'
import { refresh } from '../api/queries'
import { workspacesQuery } from '../api/resources'
import { Button } from '../ui/Button'
import { ExactText } from '../ui/ExactText'
import { Callout } from '../ui/States'
import { t } from './strings'

/** The narrow grants that might fix a failure which the sandbox caused, each one click away. */
export function Grants({ grants, workspace }: { grants: string[]; workspace: string }) {
  const given = useQuery(workspacesQuery).data?.find(({ path }) => path === workspace)?.grants ?? []
  const give = useMutation({
    mutationFn: (grant: string) =>
      api.POST('/api/v1/workspaces/grants', { params: { query: { workspace } }, body: { grant } }),
    onSuccess: () => refresh('workspaces'),
  })
  return (
    <Callout>
      <p>{t('grantsLead')}</p>
      <div className="grants">
        {grants.map((grant) => {
          const done = given.includes(grant)
          return (
            <Button
              key={grant}
              small
              icon={done ? Check : undefined}
              disabled={done}
              onClick={() => give.mutate(grant)}
            >
              <span>
                <ExactText text={t(done ? 'granted' : 'grant', { grant })} />
              </span>
            </Button>
          )
        })}
      </div>
    </Callout>
  )
}
