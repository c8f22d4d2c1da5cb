import { useCallback, useMemo } from "react";
import { useLocation } from "wouter";
import { useSearch } from "wouter/use-browser-location";

type Params = Record<string, string>;

/** The address's query. The router's own hook decodes it twice, which turns a typed `%25` into `%`. */
export function useSearchParams(): [URLSearchParams, (params: Params, options?: { replace: boolean }) => void] {
  const [path, navigate] = useLocation();
  const search = useSearch();
  const set = useCallback(
    (params: Params, options?: { replace: boolean }) => {
      const query = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value !== "")));
      navigate(query ? `${path}?${query}` : path, options);
    },
    [path, navigate],
  );
  return [useMemo(() => new URLSearchParams(search), [search]), set];
}
