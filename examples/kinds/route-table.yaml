apiVersion: ec2.aws.crossplane.io/v1beta1
kind: RouteTable
metadata:
  name: public
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: main
    routes:
      - destinationCidrBlock: 0.0.0.0/0
        gatewayIdRef:
          name: main
    associations:
      - subnetIdRef:
          name: public-a
---
apiVersion: ec2.aws.crossplane.io/v1beta1
kind: RouteTable
metadata:
  name: private
spec:
  forProvider:
    region: us-east-1
    vpcIdRef:
      name: main
    associations:
      - subnetIdRef:
          name: private-a
      - subnetIdRef:
          name: private-b
