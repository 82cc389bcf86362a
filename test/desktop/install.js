// Fetches the user's programs: a display, a browser, ssh, and the holders of sessions, which include two harnesses.
import { apt, npmTool } from '../../scripts/toolchain.js';
import installHarnesses from '../harnesses/install.js';

export default function setup({ provide }) {
  installHarnesses({ provide });
  apt(['chromium', 'emacs-nox', 'iproute2', 'openssh-client', 'openssh-server', 'screen', 'xdg-utils', 'xvfb']);
  provide('playwright', npmTool('@playwright/mcp', '0.0.88', 'playwright-mcp'));
}
