(ns my.fast-sum)

(defn add-up! ^long [^ints a]
  (loop [i 0 t 0]
    (if (< i (alength a)) (recur (inc i) (+ t (aget a i))) t)))

(defn -main []
  (let [a (int-array 512)]
    (dotimes [_ 20000] (add-up! a))))
