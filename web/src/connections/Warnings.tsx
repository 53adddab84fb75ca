import { TriangleAlert } from 'lucide-react'
import { asSentence } from '../i18n/errors'
import { serverPhrase } from './phraseStrings'
import type { Server } from './queries'

/** The promises that Ambit cannot keep for a server. */
export function Warnings({ server }: { server?: Server }) {
  return server?.warnings.map((warning) => (
    <p key={warning} className="extension-warning small">
      <TriangleAlert />
      {asSentence(serverPhrase(warning))}
    </p>
  ))
}
