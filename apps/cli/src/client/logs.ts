import { connect } from './connect.js';
import { print, printJsonLine, type JsonOption } from './output.js';

export async function logs(runId: string, { follow, json }: JsonOption & { follow?: boolean }): Promise<void> {
  const offshoot = await connect();
  for await (const line of offshoot.runs.logs(runId, { follow })) {
    const gap = line.indexOf(' ');
    if (json) printJsonLine({ at: line.slice(0, gap), text: line.slice(gap + 1) });
    else print(line);
  }
}
