import { definePhrases, patternOf } from '../i18n/phrases'

/** What a model on this device says while a run waits for it. Each gives way to the next, and the last to the reply. */
const stages = {
  'Waiting for a tab of the workbench, in which this model runs. `ambit` opens one.':
    '이 모델을 실행할 워크벤치 탭을 기다리고 있습니다. `ambit`을 실행하면 탭이 열립니다.',
  'The model on this device is busy; waiting for it.': '이 기기의 모델이 다른 작업을 마치기를 기다리고 있습니다.',
  'Loading {{name}} in the browser: {{percent}}%.': '브라우저에서 {{name}} 불러오는 중: {{percent}}%',
  'Loading {{name}} ({{size}}) with a context of {{tokens}} tokens.':
    '{{name}}({{size}}) 불러오는 중 · 컨텍스트 {{tokens}}토큰',
  'Still loading {{name}}, after {{time}}.': '{{name}} 불러오는 중 · {{time}} 경과',
  'Loaded in {{time}}, on WebAssembly with {{threads}} threads.':
    '{{time}} 만에 불러왔습니다(WebAssembly, 스레드 {{threads}}개).',
  'Loaded in {{time}}, on WebAssembly with 1 thread.': '{{time}} 만에 불러왔습니다(WebAssembly, 스레드 1개).',
  'Loaded in {{time}}, on WebGPU.': '{{time}} 만에 불러왔습니다(WebGPU).',
  'Loaded in {{time}}.': '{{time}} 만에 불러왔습니다.',
  'Reading the conversation: {{percent}}%.': '대화를 읽는 중: {{percent}}%',
}
const patterns = Object.keys(stages).map(patternOf)

export const isStage = (notice: string) => patterns.some((pattern) => pattern.test(notice))

export const stagePhrase = definePhrases('stages', stages)
