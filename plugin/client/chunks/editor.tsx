export { FlowEditor } from '../editor/editor.tsx'
export { SessionTab } from '../editor/session/tab.tsx'
