export function Brand() {
  return (
    <span className="brand row grow">
      <img src="/icon.svg" alt="" width={20} height={20} />
      Ambit
    </span>
  )
}
