// npm runs this before it packs Berth, and when it installs Berth from Git.
import { build } from './checkout.mjs';

build();
