// Controls (but tab and newline), format characters such as bidi overrides, odd spaces and blank letters.
const unseen = /((?![\t\n ])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u

const codePoint = (character: string) =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`

/** Text in which nothing can hide: each invisible or reordering character shows as its code point. */
export function ExactText({ text }: { text: string }) {
  return text.split(unseen).map((piece, index) =>
    index % 2 === 0 ? (
      piece
    ) : (
      <span key={index} className="hidden-character">
        {codePoint(piece)}
      </span>
    ),
  )
}

export const ExactCode = ({ text }: { text: string }) => (
  <code>
    <ExactText text={text} />
  </code>
)
