import { spawn } from 'node:child_process'
import { connect } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { Pipe } from './link.ts'

const STDERR_KEPT = 2000
/** DSH abandons a cleanup after five seconds. */
const EXIT_GRACE_MS = 3000
const CREDENTIAL = /KEY|PASSWORD|SECRET|TOKEN/i

/** Read once and removed, so that no command of an agent inherits the way into the engine. */
function takeVariable(name: string): string | undefined {
  const value = process.env[name]
  delete process.env[name]
  return value
}

const socketPath = takeVariable('TURNWISE_ATTACH')
const pass = takeVariable('TURNWISE_PASS')

/** The CLI started this DSH for a run of its own, and is the engine. */
export const attached = Boolean(socketPath)

export const openPipe = (dshHome: string): Pipe => (socketPath ? attach(socketPath) : launch(dshHome))

function attach(path: string): Pipe {
  const socket = connect(path)
  socket.write(`${pass}\n`)
  const ended = new Promise<string>((resolve) => {
    socket.on('error', (error) => resolve(`Cannot reach the Turnwise engine at ${path}: ${error.message}`))
    socket.on('close', () => resolve('The turnwise command that started this DSH has ended.'))
  })
  return { input: socket, output: socket, ended, close: async () => void socket.end() }
}

function launch(dshHome: string): Pipe {
  const platform = `${process.platform}-${process.arch}`
  const bundled = new URL(`../bin/${platform}/turnwise${process.platform === 'win32' ? '.exe' : ''}`, import.meta.url)
  const program = process.env.TURNWISE_ENGINE || fileURLToPath(bundled)
  const harmless = Object.entries(process.env).filter(
    ([name]) => name.startsWith('TURNWISE_') || !CREDENTIAL.test(name),
  )
  const env = { ...Object.fromEntries(harmless), TURNWISE_HOME: process.env.TURNWISE_HOME || join(dshHome, 'turnwise') }
  const child = spawn(program, ['serve'], { env, windowsHide: true })

  let stderr = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-STDERR_KEPT)
    process.stderr.write(text)
  })
  const ended = new Promise<string>((resolve) => {
    child.on('error', (error) =>
      resolve(
        `Cannot start the Turnwise engine at ${program} (${error.message}). ` +
          `Install a dsh-turnwise package that has it for ${platform}, or set TURNWISE_ENGINE to a turnwise program.`,
      ),
    )
    child.on('close', (status, signal) =>
      resolve(`The Turnwise engine stopped (${signal ?? `exit status ${status}`}). ${stderr}`.trim()),
    )
  })
  const close = async () => {
    child.stdin.end()
    const overdue = setTimeout(() => child.kill('SIGKILL'), EXIT_GRACE_MS)
    await ended
    clearTimeout(overdue)
  }
  return { input: child.stdout, output: child.stdin, ended, close }
}
