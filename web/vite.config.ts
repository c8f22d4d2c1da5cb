import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "error",
  build: {
    outDir: "../dist/board",
    emptyOutDir: true,
    target: ["chrome123", "firefox126", "safari17.5"],
    // The content security policy allows no data: address.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    license: { fileName: "THIRD-PARTY-NOTICES.txt" },
    // The diff library can load these other highlighters, which weigh 13 MB. The board never asks it to.
    rolldownOptions: {
      external: [/^shiki/, /^@shikijs/, "@pierre/theming/themes", "@pierre/highlights/themes/loader"],
    },
  },
});
