import './settings.css'
import { t } from './permissionStrings'

const forms = [
  ['edit:src/**', 'formEdit'],
  ['run:go test ./...', 'formRun'],
  ['run-prefix:go test', 'formPrefix'],
  ['host:api.example.com', 'formHost'],
  ['registries', 'formRegistries'],
  ['network:npm install', 'formNetwork'],
  ['grant:port:5432', 'formGrant'],
  ['commit', 'formCommit'],
  ['fetch:example.com', 'formFetch'],
  ['browser', 'formBrowser'],
  ['post:slack_post/#dev', 'formPost'],
  ['mcp:github/get_issue', 'formMcp'],
  ['memory', 'formMemory'],
  ['no-undo:data', 'formNoUndo'],
] as const

const restrictions = [
  ['deny:read:secrets/**', 'formDenyRead'],
  ['deny:run-prefix:git push', 'formDenyRun'],
  ['ask:edit:migrations/**', 'formAsk'],
] as const

/** An example of each kind of rule, with its meaning. */
export function RuleForms({ restricting = false }: { restricting?: boolean }) {
  return (
    <dl className="rule-forms">
      {[...forms, ...(restricting ? restrictions : [])].map(([example, meaning]) => (
        <div key={example}>
          <dt>
            <code>{example}</code>
          </dt>
          <dd>{t(meaning)}</dd>
        </div>
      ))}
    </dl>
  )
}
