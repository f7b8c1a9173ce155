; Bit-blasting makes a solver build and discard many small terms and clauses.
(set-logic QF_BV)
(declare-const a (_ BitVec 128))
(declare-const b (_ BitVec 128))
(declare-const c (_ BitVec 128))
(assert (= (bvadd (bvmul a b) (bvmul b c) (bvmul c c)) (bvadd (bvmul a c) (_ bv1000003 128))))
(assert (bvult (bvor a b c) (_ bv1024 128)))
(check-sat)
